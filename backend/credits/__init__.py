"""What each round cost, and who has credits left."""
