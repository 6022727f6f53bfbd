"""How a `Trader` finds its rules: by GNP, or by the GA and GP that it is compared with, on the same terms."""
