// The promises that were made by $at, fall due after $since, and are neither met nor withdrawn.
CYPHER 25
MATCH (x:Expectation {ag_user: $user})
WHERE x.by >= $since AND x.at <= $at AND x.promise IS NOT NULL
  AND x.outcome IN ['pending', 'unconfirmed', 'missed']
RETURN properties(x) AS promise ORDER BY x.at DESC, x.uid LIMIT 50
