"""Looking back at a conversation: its work record, and its downloads."""
