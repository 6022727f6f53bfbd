"""From the fittest networks to a model that forecasts."""
