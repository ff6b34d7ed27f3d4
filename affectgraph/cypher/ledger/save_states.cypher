// Store the $persona, and the moods of $scenarios and $domains, each a list of [key, properties].
CYPHER 25
MATCH (p:Persona {ag_key: $owner})
SET p += $persona
CALL () { UNWIND $scenarios AS row MATCH (s:Scenario {ag_key: row[0]}) SET s += row[1] }
CALL () { UNWIND $domains AS row MATCH (d:Domain {ag_key: row[0]}) SET d += row[1] }
