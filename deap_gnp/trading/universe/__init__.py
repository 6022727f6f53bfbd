"""One rule that picks among many instruments: `Trader(top=)`."""
