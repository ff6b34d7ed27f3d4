// The tokens that all users of the store have spent on notes on $day.
CYPHER 25
MATCH (p:Persona {spending_day: $day})
RETURN sum(p.day_tokens) AS tokens
