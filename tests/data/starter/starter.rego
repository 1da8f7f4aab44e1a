# The rules of `tfplan-check --init`, for conftest. A message is the rule's name and the address.
package main

import rego.v1

data_stores := [
	"aws_db_instance", "aws_rds_cluster", "aws_docdb_cluster", "aws_neptune_cluster", "aws_redshift_cluster",
	"aws_dynamodb_table", "aws_elasticache_cluster", "aws_elasticache_replication_group", "aws_opensearch_domain",
	"aws_s3_bucket", "aws_ebs_volume", "aws_efs_file_system", "aws_kms_key",
	"azurerm_mssql_server", "azurerm_mssql_database", "azurerm_mysql_flexible_server",
	"azurerm_postgresql_flexible_server", "azurerm_cosmosdb_account", "azurerm_redis_cache",
	"azurerm_storage_account", "azurerm_storage_container", "azurerm_managed_disk", "azurerm_key_vault",
	"google_sql_database_instance", "google_sql_database", "google_spanner_instance", "google_spanner_database",
	"google_bigtable_instance", "google_bigquery_dataset", "google_bigquery_table", "google_redis_instance",
	"google_storage_bucket", "google_compute_disk", "google_filestore_instance",
]

world := {"0.0.0.0/0", "::/0", "*", "Internet"}

ranges := [
	"cidr_blocks", "ipv6_cidr_blocks", "cidr_ipv4", "cidr_ipv6", "source_ranges",
	"source_address_prefix", "source_address_prefixes",
]

policies := {"aws_iam_policy", "aws_iam_role_policy", "aws_iam_user_policy", "aws_iam_group_policy"}

destroyed := [r | some r in input.resource_changes; r.mode == "managed"; "delete" in r.change.actions]

written := [r | some r in input.resource_changes; some action in r.change.actions; action in {"create", "update"}]

list(value) := value if is_array(value)

list(value) := [value] if not is_array(value)

finding(rule, r) := sprintf("%s %s", [rule, r.address])

inward(rule) if {
	object.get(rule, "type", "") != "egress"
	not object.get(rule, "direction", "") in {"EGRESS", "Outbound"}
	object.get(rule, "access", "") != "Deny"
	object.get(rule, "deny", []) in {[], null}
}

open(rule) if {
	inward(rule)
	some name in ranges
	some range in list(rule[name])
	range in world
}

unknown(mask) if {
	some name in ranges
	true in list(mask[name])
}

deny contains finding("keep-data", r) if {
	some r in destroyed
	r.type in data_stores
}

warn contains "blast-radius" if count(destroyed) > 10

lone_rules := [r | some r in written; r.type in {
	"aws_security_group_rule", "aws_vpc_security_group_ingress_rule", "azurerm_network_security_rule",
	"google_compute_firewall",
}]

deny contains finding("open-ingress", r) if {
	some r in lone_rules
	open(r.change.after)
}

deny contains finding("open-ingress", r) if {
	some r in lone_rules
	unknown(r.change.after_unknown)
}

groups := [r | some r in written; r.type in {"aws_security_group", "aws_default_security_group", "azurerm_network_security_group"}]

deny contains finding("open-inline-ingress", r) if {
	some r in groups
	some name in ["ingress", "security_rule"]
	open(r.change.after[name][_])
}

deny contains finding("open-inline-ingress", r) if {
	some r in groups
	some name in ["ingress", "security_rule"]
	inward(r.change.after[name][position])
	unknown(r.change.after_unknown[name][position])
}

deny contains finding("admin-policy", r) if {
	some r in written
	r.type in (policies | {"aws_iam_role"})
	some holder in array.concat([r.change.after], list(object.get(r.change.after, "inline_policy", [])))
	some statement in list(json.unmarshal(holder.policy).Statement)
	statement.Effect == "Allow"
	some action in list(statement.Action)
	action in {"*", "*:*"}
	"*" in list(statement.Resource)
}

warn contains finding("unknown-policy", r) if {
	some r in written
	r.type in policies
	r.change.after_unknown.policy == true
}

public_database(after) if after.publicly_accessible == true

public_database(after) if after.public_network_access_enabled == true

public_database(after) if after.settings[_].ip_configuration[_].authorized_networks[_].value == "0.0.0.0/0"

deny contains finding("public-database", r) if {
	some r in written
	r.type in {
		"aws_db_instance", "aws_rds_cluster_instance", "aws_redshift_cluster", "azurerm_mssql_server",
		"azurerm_postgresql_flexible_server", "azurerm_cosmosdb_account", "google_sql_database_instance",
	}
	public_database(r.change.after)
}

public_bucket(after) if after.acl in {"public-read", "public-read-write"}

public_bucket(after) if after.container_access_type in {"blob", "container"}

public_bucket(after) if {
	some name in ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"]
	after[name] == false
}

public_bucket(after) if {
	some name in ["member", "members"]
	some member in list(after[name])
	member in {"allUsers", "allAuthenticatedUsers"}
}

deny contains finding("public-bucket", r) if {
	some r in written
	r.type in {
		"aws_s3_bucket", "aws_s3_bucket_acl", "aws_s3_bucket_public_access_block", "azurerm_storage_container",
		"google_storage_bucket_iam_member", "google_storage_bucket_iam_binding",
	}
	public_bucket(r.change.after)
}

deny contains finding("keep-protection", r) if {
	some r in written
	some name in ["deletion_protection", "deletion_protection_enabled", "enable_deletion_protection", "disable_api_termination"]
	r.change.before[name] == true
	object.get(r.change.after, name, null) != true
}
