// The pending expectations that the clock will next speak about, up to $until, and the first one
// after that.
CYPHER 25
RETURN
  COLLECT {
    MATCH (x:Expectation {ag_user: $user}) WHERE x.due <= $until
    RETURN DISTINCT x.scenario_id
  } AS scenarios,
  head(COLLECT {
    MATCH (x:Expectation {ag_user: $user}) WHERE x.due > $until
    RETURN x.due ORDER BY x.due LIMIT 1
  }) AS later
