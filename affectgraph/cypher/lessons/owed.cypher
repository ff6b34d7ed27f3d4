// The unmet expectations that fall due between $since and $until, with their scenarios.
CYPHER 25
MATCH (x:Expectation {ag_user: $user})
WHERE $since <= x.by <= $until AND x.outcome IN ['pending', 'unconfirmed', 'missed']
MATCH (s:Scenario)-[:EXPECTS]->(x)
RETURN properties(x) AS expectation, properties(s) AS scenario ORDER BY x.by DESC, x.uid LIMIT 20
