"""The thin client. It runs before any heavy import, and hands its work to the resident."""
