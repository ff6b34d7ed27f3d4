"""Lessons, and what is made of them: the briefing, the rules file and the digest."""
