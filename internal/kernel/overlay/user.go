package overlay

import "strconv"

// UserName returns the name of a user or group, or else its number.
func UserName(id int) string {
	switch id {
	case 0:
		return "root"
	case UID:
		return "user"
	}
	return strconv.Itoa(id)
}

// LookupUser returns the id of a user or group, given its name or number.
func LookupUser(name string) (id int, ok bool) {
	switch name {
	case "root":
		return 0, true
	case "user":
		return UID, true
	}
	n, err := strconv.ParseUint(name, 10, 31)
	return int(n), err == nil
}
