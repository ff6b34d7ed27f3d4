// The user's domains, with their relations and sizes. No parameters.
CYPHER 25
MATCH (d:Domain) WHERE d.ag_key STARTS WITH $owner
RETURN properties(d) AS domain,
  COLLECT { MATCH (d)-[r:RELATED]-(o) RETURN [o.name, r.weight] ORDER BY o.name } AS related,
  COUNT { (d)<-[:IN_DOMAIN]-() } AS scenarios
ORDER BY d.name
