"""Many series, with one evolution of networks that they all share."""
