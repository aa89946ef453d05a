"""What lasts from one run to the next: chats, their summaries, and facts."""
