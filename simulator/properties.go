package simulator

import (
	_ "embed"
	"encoding/base64"
	"maps"
	"math"
	"strings"
	"sync"
	"time"
	"uuid"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"tensile/internal/guid"
	"tensile/simulator/tenant"
)

// propertiesJSON has the properties of each type of item once it is provisioned. Its hosts end in
// .invalid, so that a client that follows one reaches nothing.
//
//go:embed properties.json
var propertiesJSON string

var propertyTemplates = sync.OnceValue(func() map[string]string {
	templates := map[string]string{}
	for itemType, template := range gjson.Parse(propertiesJSON).Map() {
		templates[strings.ToLower(itemType)] = template.Raw
	}
	return templates
})

// settable are the properties that a client can choose.
var settable = []string{
	"activeValueSetName", "backupRetentionDays", "collation", "collationType", "databaseType",
	"minimumConsumptionUnits", "parentEventhouseItemId", "parentWarehouseId", "snapshotDateTime",
}

// properties are the fields of a JSON object.
type properties map[string]json.RawMessage

// over returns the fields of an object, with p in place of its own.
func (p properties) over(object []byte) properties {
	all := properties{}
	_ = json.Unmarshal(object, &all) // there may be no object yet
	maps.Copy(all, p)
	return all
}

// readSettings finds the properties that a request chooses. A KQL database may name its eventhouse in
// its definition.
func (x *exchange) readSettings(definition []byte) properties {
	part := gjson.GetBytes(definition, `definition.parts.#(path=="DatabaseProperties.json").payload`)
	database, _ := base64.StdEncoding.DecodeString(part.Str) // what is not base64 chooses nothing
	payload := gjson.GetBytes(x.request, "creationPayload")
	chosen := properties{}
	sources := []gjson.Result{gjson.ParseBytes(database), payload, gjson.GetBytes(x.request, "properties")}
	for _, source := range sources {
		for _, name := range settable {
			const longest = 300
			if value := source.Get(name).Raw; len(value) <= longest && gjson.Valid(value) {
				chosen[name] = json.RawMessage(value)
			}
		}
	}
	if payload.Get("enableSchemas").Bool() {
		chosen["defaultSchema"] = mustJSON("dbo")
	}
	return chosen
}

// typedItem is an item as its typed path gives it, with its properties.
func (s *Simulator) typedItem(item *tenant.Resource) []byte {
	template := propertyTemplates()[strings.ToLower(item.Type)]
	if template == "" {
		return mustJSON(item)
	}
	defaults := strings.NewReplacer(
		"$workspace", item.WorkspaceID,
		"$item", item.ID,
		"$derived", guid.Named(uuid.Nil(), item.ID).String(),
		"$began", s.options.Began.UTC().Format(time.RFC3339),
	).Replace(template)
	chosen := properties{}.over(item.Held().Settings)
	if strings.EqualFold(item.Type, "Eventhouse") {
		chosen["databasesItemIds"] = mustJSON(s.databasesOf(item))
	}
	return mustJSON(struct {
		*tenant.Resource
		Properties properties `json:"properties"`
	}{item, chosen.over([]byte(defaults))})
}

// databasesOf lists the ids of an eventhouse's KQL databases.
func (s *Simulator) databasesOf(eventhouse *tenant.Resource) []string {
	place := tenant.Place{Kind: tenant.Item, Workspace: eventhouse.WorkspaceID, Type: "KQLDatabase"}
	databases, _, _ := s.tenant.List(place, 0, math.MaxInt) // a workspace that has just gone has none
	ids := []string{}
	for _, database := range databases {
		if strings.EqualFold(gjson.GetBytes(database.Held().Settings, "parentEventhouseItemId").Str, eventhouse.ID) {
			ids = append(ids, database.ID)
		}
	}
	return ids
}
