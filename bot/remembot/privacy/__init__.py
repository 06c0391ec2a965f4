"""Who may use the bot, who may read what, and how things are forgotten."""
