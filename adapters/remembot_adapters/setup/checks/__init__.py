"""What setup and doctor look at. No check changes stored data or disturbs a running bot."""
