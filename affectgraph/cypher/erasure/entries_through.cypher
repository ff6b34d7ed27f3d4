// The log entries of scenarios other than $id that touched $node. They changed it while it was open,
// which was between $since and $until, or else they only passed through it.
CYPHER 25
CALL () {
  MATCH (l:Signal {ag_user: $user}) WHERE $since <= l.at <= $until
  RETURN l
  UNION
  MATCH (l:Signal {ag_passing: $owner})
  RETURN l
}
FILTER $node IN l.nodes AND l.scenario_id <> $id
RETURN properties(l) AS entry
