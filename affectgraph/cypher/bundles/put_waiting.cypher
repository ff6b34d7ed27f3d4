// Queue the facts of $rows, each a key and a payload.
CYPHER 25
UNWIND $rows AS row
CREATE (:Waiting {ag_key: $owner + row[0], ag_user: $user, payload: row[1]})
