package finding

// SayCommand tells of the failure of a client that serve or proxy ran, which sets the exit code.
func (h *Teller) SayCommand(failure error) {
	if failure != nil {
		h.Say(Answer, "command", "The command failed with %v.", failure)
	}
}
