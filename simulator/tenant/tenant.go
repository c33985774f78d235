// Package tenant holds the workspaces, folders, items and recycle bins of a simulator. What it is seeded with is
// worked out when asked for, so only changes take memory.
package tenant

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"uuid"
)

// A Seed is what a tenant holds at first.
type Seed struct {
	Workspaces     int
	Items, Folders int      // in each of those workspaces
	Empty          []string // the ids of further workspaces, with nothing in them
}

// The limits of a tenant.
const (
	MaxSeeded = 1_000_000_000 // of each count
	MaxBytes  = 128 << 20     // of all changes together
)

// A Kind is a kind of resource.
type Kind uint8

// The kinds that have state.
const (
	Workspace Kind = iota + 1
	Folder
	Item
	Recycled // an item in the recycle bin of its workspace
)

// inWorkspace are the kinds that a workspace holds.
var inWorkspace = []Kind{Folder, Item, Recycled}

func (k Kind) String() string {
	return [...]string{Workspace: "Workspace", Folder: "Folder", Item: "Item", Recycled: "Item"}[k]
}

// A Resource is a workspace, a folder or an item, with the fields that Fabric gives it.
type Resource struct {
	ID          string `json:"id"`
	DisplayName string `json:"displayName"`
	Description string `json:"description"`
	Type        string `json:"type,omitempty"`
	WorkspaceID string `json:"workspaceId,omitempty"`
	FolderID    string `json:"folderId,omitempty"`
	ParentID    string `json:"parentFolderId,omitempty"`
	CapacityID  string `json:"capacityId,omitempty"`

	Contents *Contents `json:"-"` // nil if it holds nothing
}

// name is what no two resources of a collection may share.
func (r *Resource) name() string {
	return strings.ToLower(r.Type + "/" + r.ParentID + "/" + r.DisplayName)
}

// size estimates the memory that r takes. A nil r is the mark of a deletion, which takes some too.
func (r *Resource) size() int {
	const mark, fields = 100, 500
	if r == nil {
		return mark
	}
	return fields + 2*len(r.DisplayName) + len(r.Description) + r.Contents.size()
}

// A Fault is an error as Fabric gives it.
type Fault struct {
	Status        int
	Code, Message string
}

// NotFound is the fault of a request for a thing, such as an "Item", that does not exist.
func NotFound(thing string) *Fault {
	return &Fault{
		Status:  http.StatusNotFound,
		Code:    thing + "NotFound",
		Message: "The provided " + strings.ToLower(thing) + " was not found.",
	}
}

// Invalid is the fault of a request that is malformed.
func Invalid(message string) *Fault { return &Fault{http.StatusBadRequest, "InvalidInput", message} }

// A Place is one collection: the workspaces, or the folders or items of one of them.
type Place struct {
	Kind      Kind
	Workspace string
	Type      string // narrows items to one type
}

// A Tenant is safe for concurrent use.
type Tenant struct {
	seed Seed

	mu      sync.RWMutex
	changes map[Place]*changes
	bytes   int
}

// New returns a tenant as it is seeded.
func New(seed Seed) *Tenant {
	t := &Tenant{seed: seed, changes: map[Place]*changes{}}
	for _, id := range seed.Empty {
		t.add(Place{Kind: Workspace}, &Resource{
			ID:          strings.ToLower(id),
			DisplayName: "Workspace " + id,
			Type:        Workspace.String(),
			CapacityID:  CapacityID,
		})
	}
	return t
}

// List returns at most size resources from a position on, and the position of the next, or 0.
func (t *Tenant) List(p Place, first, size int) (page []*Resource, next int, fault *Fault) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	c, fault := t.open(p)
	if fault != nil {
		return nil, 0, fault
	}
	for position, r := range c.from(first) {
		if len(page) == size {
			return page, position, nil
		}
		page = append(page, r)
	}
	return page, 0, nil
}

// Skip returns the position of the workspace that has n before it.
func (t *Tenant) Skip(n int) int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	c, _ := t.open(Place{Kind: Workspace})
	for _, position := range slices.Sorted(maps.Keys(c.at)) {
		if c.at[position] == nil && position <= n {
			n++
		}
	}
	return n
}

// Get returns one resource, which must not be changed.
func (t *Tenant) Get(p Place, id string) (*Resource, *Fault) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	c, fault := t.open(p)
	if fault != nil {
		return nil, fault
	}
	_, r, fault := c.find(id)
	return r, fault
}

// Create adds a resource, and gives it its id.
func (t *Tenant) Create(p Place, r Resource) (*Resource, *Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, fault := t.open(p)
	r.ID = NewID()
	r.WorkspaceID = c.Workspace
	switch p.Kind {
	case Workspace:
		r.Type = Workspace.String()
		r.FolderID = ""
		r.ParentID = ""
	case Folder:
		r.Type = ""
		r.FolderID = ""
	case Item:
		r.Type = cmp.Or(p.Type, r.Type)
		r.ParentID = ""
	}
	fault = cmp.Or(fault, t.admit(&c, &r, 0))
	if fault != nil {
		return nil, fault
	}
	t.add(c.Place, &r)
	return &r, nil
}

// NewID returns a random GUID. It need not be hard to guess, and so is quick.
func NewID() string {
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // the variant of RFC 9562
	return id.String()
}

// admit checks a resource that is to take the place of so many bytes.
func (t *Tenant) admit(c *collection, r *Resource, replaced int) *Fault {
	if folder := cmp.Or(r.FolderID, r.ParentID); folder != "" {
		folders, _ := t.open(Place{Kind: Folder, Workspace: c.Workspace})
		if _, _, fault := folders.find(folder); fault != nil {
			return fault
		}
	}
	const longestName, longestDescription = 256, 4000
	switch {
	case strings.TrimSpace(r.DisplayName) == "" || len([]rune(r.DisplayName)) > longestName:
		return Invalid("The displayName field is required, and holds at most 256 characters.")
	case c.Kind == Item && r.Type == "":
		return Invalid("The type field is required.")
	case len([]rune(r.Description)) > longestDescription || len(r.Type)+len(r.CapacityID) > longestName:
		return Invalid("A field is too long.")
	case r.size() > replaced && t.bytes+r.size()-replaced > MaxBytes:
		return &Fault{http.StatusBadRequest, "LimitExceeded", "The simulator holds as many changes as it can."}
	}
	return c.conflict(r)
}

func (t *Tenant) add(p Place, r *Resource) {
	c, _ := t.open(p)
	position := c.seeded + c.created
	t.put(&c, position, r)
	c.position[r.ID] = position
	c.created++
}

// put records what is at a position.
func (t *Tenant) put(c *collection, position int, r *Resource) {
	if c.changes == &unchanged {
		c.changes = &changes{at: map[int]*Resource{}, position: map[string]int{}, names: map[string]int{}}
		t.changes[Place{Kind: c.Kind, Workspace: strings.Clone(c.Workspace)}] = c.changes
	}
	if old := c.at[position]; old != nil {
		delete(c.names, old.name())
		t.bytes -= old.size()
	}
	c.at[position] = r
	t.bytes += r.size()
	if r != nil {
		c.names[r.name()] = position
	}
}

// Update edits a copy of a resource, under the tenant's lock, and keeps it unless there is a fault.
func (t *Tenant) Update(p Place, id string, edit func(*Resource) *Fault) (*Resource, *Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, fault := t.open(p)
	position, old, missing := c.find(id)
	fault = cmp.Or(fault, missing)
	if fault != nil {
		return nil, fault
	}
	r := *old
	if fault := edit(&r); fault != nil {
		return nil, fault
	}
	if fault := t.admit(&c, &r, c.at[position].size()); fault != nil {
		return nil, fault
	}
	t.put(&c, position, &r)
	return &r, nil
}

// Move puts an item into the recycle bin, or takes it out again if its name is free.
func (t *Tenant) Move(from Place, id string, to Kind) (*Resource, *Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, fault := t.open(from)
	position, r, missing := c.find(id)
	fault = cmp.Or(fault, missing)
	if fault != nil {
		return nil, fault
	}
	destination, _ := t.open(Place{Kind: to, Workspace: from.Workspace})
	if to == Item {
		if fault := destination.conflict(r); fault != nil {
			return nil, fault
		}
	}
	t.put(&c, position, nil)
	t.add(destination.Place, r)
	return r, nil
}

// Delete removes a resource. A workspace takes what it holds with it; a folder must be empty,
// even of items that are in the recycle bin.
func (t *Tenant) Delete(p Place, id string) *Fault {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, fault := t.open(p)
	position, r, missing := c.find(id)
	fault = cmp.Or(fault, missing)
	if fault != nil {
		return fault
	}
	if p.Kind == Folder && t.holdsAny(r) {
		return &Fault{http.StatusBadRequest, "FolderNotEmpty", "The folder is not empty."}
	}
	t.put(&c, position, nil)
	for _, kind := range inWorkspace {
		inner := Place{Kind: kind, Workspace: r.ID}
		for _, held := range cmp.Or(t.changes[inner], &unchanged).at {
			t.bytes -= held.size()
		}
		delete(t.changes, inner)
	}
	return nil
}

func (t *Tenant) holdsAny(folder *Resource) bool {
	for _, kind := range inWorkspace {
		for _, held := range cmp.Or(t.changes[Place{Kind: kind, Workspace: folder.WorkspaceID}], &unchanged).at {
			if held != nil && strings.EqualFold(cmp.Or(held.FolderID, held.ParentID), folder.ID) {
				return true
			}
		}
	}
	return false
}
