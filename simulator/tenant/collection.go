package tenant

import (
	"cmp"
	"encoding/binary"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"uuid"
)

// changes are how one collection differs from its seed. Each resource keeps its position for good,
// the seeded ones first, so that a list can be continued while it changes.
type changes struct {
	at       map[int]*Resource // nil where one has been deleted
	created  int
	position map[string]int // of those that were created, by id
	names    map[string]int // of those that were created or renamed
}

var unchanged changes

// CapacityID is the id of the tenant's one capacity.
const CapacityID = "ca9ac170-0000-4000-8000-000000000001"

var seededTypes = []string{"Notebook", "Lakehouse", "Report", "SemanticModel", "DataPipeline"}

// seededID holds the kind, the workspace's position and the resource's own.
func seededID(kind Kind, workspace, position int) string {
	id := uuid.UUID{0x5e, 0xed, 0, byte(kind), 6: 0x40}
	binary.BigEndian.PutUint32(id[8:], uint32(workspace)|1<<31)
	binary.BigEndian.PutUint32(id[12:], uint32(position+1))
	return id.String()
}

// FirstWorkspace is the id of the first workspace that a seed has.
var FirstWorkspace = seededID(Workspace, 0, 0)

// A collection is a Place, opened for reading or changing. The tenant's lock is held while one is in use.
type collection struct {
	Place
	*changes
	workspace int // its position
	seeded    int
}

func (t *Tenant) open(p Place) (collection, *Fault) {
	p.Workspace = strings.ToLower(p.Workspace)
	c := collection{
		Place:   p,
		changes: cmp.Or(t.changes[Place{Kind: p.Kind, Workspace: p.Workspace}], &unchanged),
		seeded:  t.seed.Workspaces,
	}
	if p.Kind == Workspace {
		return c, nil
	}
	all, _ := t.open(Place{Kind: Workspace})
	position, _, fault := all.find(p.Workspace)
	c.workspace = position
	c.seeded = 0
	if position < t.seed.Workspaces {
		c.seeded = [...]int{Folder: t.seed.Folders, Item: t.seed.Items, Recycled: 0}[p.Kind]
	}
	return c, fault
}

// get returns the resource at a position, or nil.
func (c *collection) get(position int) *Resource {
	r, isChanged := c.at[position]
	if !isChanged && position >= 0 && position < c.seeded {
		r = &Resource{ID: seededID(c.Kind, c.workspace, position), Type: Workspace.String(), WorkspaceID: c.Workspace}
		switch c.Kind {
		case Workspace:
			r.CapacityID = CapacityID
		case Folder:
			r.Type = ""
		case Item:
			r.Type = seededTypes[position%len(seededTypes)]
		}
		r.DisplayName = cmp.Or(r.Type, Folder.String()) + "_" + strconv.Itoa(position+1)
	}
	if r != nil && c.Type != "" && !strings.EqualFold(r.Type, c.Type) {
		return nil
	}
	return r
}

func (c *collection) find(id string) (int, *Resource, *Fault) {
	id = strings.ToLower(id)
	position, isCreated := c.position[id]
	if parsed, err := uuid.Parse(id); !isCreated && err == nil {
		position = int(binary.BigEndian.Uint32(parsed[12:])) - 1
	}
	if r := c.get(position); r != nil && r.ID == id {
		return position, r, nil
	}
	return 0, nil, NotFound(c.Kind.String())
}

// conflict reports a name that another resource has. A seeded name ends in its position.
func (c *collection) conflict(r *Resource) *Fault {
	seeded, _ := strconv.Atoi(r.DisplayName[strings.LastIndexByte(r.DisplayName, '_')+1:])
	for _, position := range []int{c.names[r.name()], seeded - 1} {
		if other := c.get(position); other != nil && other.ID != r.ID && other.name() == r.name() {
			code := [...]string{
				Workspace: "WorkspaceNameAlreadyExists",
				Folder:    "FolderDisplayNameAlreadyInUse",
				Item:      "ItemDisplayNameAlreadyInUse",
			}[c.Kind]
			return &Fault{http.StatusConflict, code, "Requested '" + r.DisplayName + "' is already in use."}
		}
	}
	return nil
}

// from yields the resources from a position on.
func (c *collection) from(first int) iter.Seq2[int, *Resource] {
	if c.Type != "" && !slices.ContainsFunc(seededTypes, func(t string) bool { return strings.EqualFold(t, c.Type) }) {
		first = max(first, c.seeded)
	}
	return func(yield func(int, *Resource) bool) {
		for position := first; position < c.seeded+c.created; position++ {
			if r := c.get(position); r != nil && !yield(position, r) {
				return
			}
		}
	}
}
