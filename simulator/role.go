package simulator

import (
	"net/http"
	"slices"
	"strings"
	"uuid"

	"github.com/tidwall/gjson"

	"tensile/fabric"
	"tensile/internal/guid"
	"tensile/simulator/tenant"
)

// maxRoles is how many principals Fabric lets have a role in one workspace.
const maxRoles = 1000

var (
	roleNames      = []string{"Admin", "Member", "Contributor", "Viewer"}
	principalTypes = []string{"User", "Group", "ServicePrincipal", "ServicePrincipalProfile", "EntireTenant"}
)

func newRole(principal uuid.UUID, principalType, role string) tenant.RoleAssignment {
	id := principal.String()
	return tenant.RoleAssignment{
		ID:        id,
		Principal: tenant.Principal{ID: id, DisplayName: principalType + " " + id[:8], Type: principalType},
		Role:      role,
	}
}

// creatorRole makes the caller the admin of a new workspace.
func (x *exchange) creatorRole() tenant.RoleAssignment {
	id, err := uuid.Parse(x.who.Name)
	if err != nil {
		id = guid.Named(uuid.Nil(), x.who.Name)
	}
	return newRole(id, "User", "Admin")
}

// oneOf returns the choice that a field of the request names.
func (x *exchange) oneOf(field string, choices []string) (string, *tenant.Fault) {
	given := gjson.GetBytes(x.request, field).Str
	for _, choice := range choices {
		if strings.EqualFold(choice, given) {
			return choice, nil
		}
	}
	return "", tenant.Invalid("The " + field + " field must be one of " + strings.Join(choices, ", ") + ".")
}

// findRole returns the index of the assignment in the request's path.
func (x *exchange) findRole(roles []tenant.RoleAssignment) (int, *tenant.Fault) {
	id := fabric.Segment(x.r.URL.Path, 4)
	i := slices.IndexFunc(roles, func(role tenant.RoleAssignment) bool { return strings.EqualFold(role.ID, id) })
	if i < 0 {
		return 0, notFound("The role assignment could not be found.")
	}
	return i, nil
}

func (*Simulator) listRoles(x *exchange) *tenant.Fault {
	roles := x.owner.Held().Roles
	x.listRows(len(roles), func(i int) []byte { return mustJSON(roles[i]) })
	return nil
}

func (*Simulator) getRole(x *exchange) *tenant.Fault {
	roles := x.owner.Held().Roles
	i, fault := x.findRole(roles)
	if fault == nil {
		x.body = mustJSON(roles[i])
	}
	return fault
}

func (s *Simulator) addRole(x *exchange) *tenant.Fault {
	principal, err := uuid.Parse(gjson.GetBytes(x.request, "principal.id").Str)
	if err != nil {
		return tenant.Invalid("The principal.id field must be a GUID.")
	}
	principalType, fault := x.oneOf("principal.type", principalTypes)
	if fault != nil {
		return fault
	}
	name, fault := x.oneOf("role", roleNames)
	if fault != nil {
		return fault
	}
	added := newRole(principal, principalType, name)
	return s.tenant.ChangeContents(x.place, x.id, func(held *tenant.Contents) *tenant.Fault {
		if slices.ContainsFunc(held.Roles, func(role tenant.RoleAssignment) bool { return role.ID == added.ID }) {
			return &tenant.Fault{
				Status:  http.StatusConflict,
				Code:    "PrincipalAlreadyHasWorkspaceRolePermissions",
				Message: "The principal has a role in the workspace already.",
			}
		}
		if len(held.Roles) >= maxRoles {
			return badRequest("LimitExceeded", "The workspace has as many role assignments as it can.")
		}
		held.Roles = append(slices.Clip(held.Roles), added)
		x.body = mustJSON(added)
		return nil
	})
}

func (s *Simulator) updateRole(x *exchange) *tenant.Fault {
	name, fault := x.oneOf("role", roleNames)
	if fault != nil {
		return fault
	}
	return s.tenant.ChangeContents(x.place, x.id, func(held *tenant.Contents) *tenant.Fault {
		i, fault := x.findRole(held.Roles)
		if fault == nil {
			held.Roles = slices.Clone(held.Roles)
			held.Roles[i].Role = name
			x.body = mustJSON(held.Roles[i])
		}
		return fault
	})
}

func (s *Simulator) deleteRole(x *exchange) *tenant.Fault {
	return s.tenant.ChangeContents(x.place, x.id, func(held *tenant.Contents) *tenant.Fault {
		i, fault := x.findRole(held.Roles)
		if fault == nil {
			held.Roles = slices.Concat(held.Roles[:i], held.Roles[i+1:])
		}
		return fault
	})
}
