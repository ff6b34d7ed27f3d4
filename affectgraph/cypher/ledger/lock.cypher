// Take the user's write lock, then return the persona, the domains, and which of the event ids in
// $ids are already stored.
CYPHER 25
MERGE (p:Persona {ag_key: $owner})
SET p.ag_user = $user, p.writes = coalesce(p.writes, 0) + 1
WITH p
RETURN properties(p) AS persona,
  COLLECT { MATCH (d:Domain) WHERE d.ag_key STARTS WITH $owner RETURN properties(d) } AS domains,
  COLLECT { UNWIND $ids AS id MATCH (:Event {ag_key: $owner + id}) RETURN id } AS seen
