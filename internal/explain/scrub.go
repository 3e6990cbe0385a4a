package explain

func (q *inquiry) scrubPlan(p *Plan) {
	q.secrets.Findings(p.Findings)
	q.scrubDifferences(p.Inputs)
	q.scrubDifferences(p.Outputs)
	q.scrubChanges(p.Changes)
}

func (q *inquiry) scrubChanges(changes []Change) {
	for i := range changes {
		changes[i].PhysicalID = q.secrets.Text(changes[i].PhysicalID)
		q.scrubDifferences(changes[i].Details)
		q.scrubChanges(changes[i].Nested)
	}
}

func (q *inquiry) scrubDifferences(differences []Difference) {
	for i := range differences {
		d := &differences[i]
		d.Before, d.After = q.secrets.Text(d.Before), q.secrets.Text(d.After)
		for j, line := range d.Lines {
			d.Lines[j] = q.secrets.Text(line)
		}
	}
}
