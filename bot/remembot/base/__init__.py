"""What every layer uses: the contract with adapters, settings, text and the bot's own words."""
