"""What both modes share: conversations, messages, attachments, cards, outputs and titles."""
