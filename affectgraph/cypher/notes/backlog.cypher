// What tells whether each hot scenario is worth a note, and whether it may be sent. No parameters.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner AND NOT s.cold
RETURN collect(s {
  .tally, .last_at, .project, id: s.uid, noted: coalesce(s.noted, 0),
  refused_notes: coalesce(s.refused_notes, 0)
}) AS scenarios
