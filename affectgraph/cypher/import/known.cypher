// Which of the event ids in $ids are stored; the event fingerprints of those $scenarios that are
// cold; and which of $markers say that a scenario was forgotten.
CYPHER 25
RETURN
  COLLECT { UNWIND $ids AS id MATCH (:Event {ag_key: $owner + id}) RETURN id } AS seen,
  COLLECT {
    UNWIND $scenarios AS id
    MATCH (s:Scenario {ag_key: $owner + 's:' + id}) WHERE s.cold
    RETURN s.seen
  } AS cold,
  COLLECT { UNWIND $markers AS key MATCH (:Forgotten {ag_key: key}) RETURN key } AS forgotten
