"""Problems for networks to solve."""
