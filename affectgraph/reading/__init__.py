"""Text to vectors, terms and feelings; a query to its intent."""
