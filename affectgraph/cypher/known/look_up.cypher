// Which of the event ids in $ids are stored, and where; the event hashs of the cold scenarios
// that are in $scenarios or were active $during two times; and which tombstones in $marks exist.
CYPHER 25
RETURN
  COLLECT {
    UNWIND $ids AS id MATCH (e:Event {ag_key: $owner + id}) RETURN [id, e.scenario_id]
  } AS seen,
  COLLECT {
    UNWIND $scenarios AS id
    MATCH (s:Scenario {ag_key: $owner + 's:' + id}) WHERE s.cold
    RETURN [s.uid, s.seen] AS found
    UNION
    MATCH (p:Persona {ag_key: $owner}) WHERE p.cold > 0 AND $during IS NOT NULL
    MATCH (s:Scenario {ag_user: $user})
    WHERE s.last_at >= $during[0] AND s.opened_at <= $during[1] AND s.cold
    RETURN [s.uid, s.seen] AS found
  } AS cold,
  COLLECT {
    UNWIND $marks AS mark MATCH (:Forgotten {ag_key: $owner + mark}) RETURN mark
  } AS forgotten
