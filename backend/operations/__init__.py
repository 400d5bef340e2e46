"""What an operator needs: health, metrics, a check of the set-up, and backups."""
