"""What an agent or its user is told: the briefing, advice, the digest and the rules file."""
