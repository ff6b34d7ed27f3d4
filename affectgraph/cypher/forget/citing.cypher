// The scenarios whose beliefs or verdicts cite an event of the scenario $id.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner AND $id IN s.cites
RETURN s.uid AS id
