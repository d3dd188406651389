#!/usr/bin/env bash
# Tries driftaudit against real AWS: deploys a tiny StackSet, changes it, audits
# it by both routes, compares, and removes it. See docs/canary.md.
set -euo pipefail

usage() {
	cat <<-USAGE
		Usage: canary.sh [--yes] [--remove] [--pause SECONDS]

		It uses the AWS CLI's account and Region: set AWS_PROFILE and AWS_REGION.

		  --yes            create the canary without asking
		  --remove         only remove what an earlier run left
		  --pause SECONDS  between looks at AWS, and after the changes (default 10)

		Exit codes: 0 both routes match, 3 a mismatch, 130 interrupted,
		1 refused, failed or left something behind, 2 wrong usage.
	USAGE
}

here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
name=driftaudit-canary # of the set, and the start of every name in the two templates
roles_stack="$name-roles"
max_looks=90
# Removal touches only a set and a stack whose mark starts with this.
mark="Made by canary.sh"

say() { printf 'canary: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
cfn() { aws cloudformation "$@"; }

exec 3>&2 # for the traps, which may fire inside a call whose stderr is redirected

read_flags() {
	consent=false only_remove=false pause=10
	while (($#)); do
		case "$1" in
		--yes) consent=true ;;
		--remove) only_remove=true ;;
		--pause)
			[[ ${2:-} =~ ^[0-9]+$ ]] || { usage >&2; exit 2; }
			pause="$2"
			shift
			;;
		-h | --help) usage; exit 0 ;;
		*) usage >&2; exit 2 ;;
		esac
		shift
	done
}

require() {
	command -v "$1" >/dev/null || die "$1 is not on PATH"
}

find_account() {
	region="${AWS_REGION:-${AWS_DEFAULT_REGION:-$(aws configure get region || true)}}"
	[[ -n $region ]] || die "no Region is set: set AWS_REGION"
	export AWS_REGION="$region" AWS_DEFAULT_REGION="$region" AWS_DEFAULT_OUTPUT=json AWS_PAGER="" AWS_CLI_AUTO_PROMPT=off
	caller="$(aws sts get-caller-identity --query Arn --output text)" || die "could not tell which account this is"
	IFS=: read -r _ partition _ _ account _ <<<"$caller"
	topics="arn:$partition:sns:$region:$account:$name"
	policy="arn:$partition:iam::aws:policy/AWSDenyAll"
	the_instance=(--stack-set-name "$name" --accounts "$account" --regions "$region")
}

# These two print "ID MARK" if the thing exists. They list, so that a refusal is never taken for "there is none".
find_set() {
	cfn list-stack-sets --status ACTIVE |
		jq -r --arg name "$name" '.Summaries[]? | select(.StackSetName == $name and .Status == "ACTIVE") | "\(.StackSetId) \(.Description)"'
}

find_roles_stack() {
	cfn describe-stacks |
		jq -r --arg name "$roles_stack" '.Stacks[]? | select(.StackName == $name) | "\(.StackId) \(.Tags // [] | from_entries | .Canary)"'
}

# Prints whatever has one of the canary's names, whoever made it.
existing() {
	find_set | jq -Rr --arg name "$name" '"  StackSet \($name)"' &&
		find_roles_stack | jq -Rr --arg name "$roles_stack" '"  stack \($name)"' &&
		aws iam list-roles | jq -r --arg name "$name" \
			'.Roles[]?.RoleName | select(test("^\($name)-(administration|execution|role)$"; "i")) | "  IAM role \(.)"' &&
		aws sns list-topics | jq -r --arg name "$name" \
			'.Topics[]?.TopicArn | select(test(":\($name)-(changed|deleted|untouched)$")) | "  SNS topic \(.)"'
}

ask() {
	local answer
	cat >&2 <<-PLAN
		In account $account, Region $region, as $caller, this creates:
		  the stack $roles_stack, with the IAM roles $name-administration and -execution
		  the StackSet $name, and its one stack, with
		    the SNS topics $name-changed, -deleted and -untouched
		    the IAM role $name-role, which nobody can assume
		It changes one topic, deletes another, attaches AWSDenyAll to that role, audits, and removes it all.
	PLAN
	[[ $consent == false ]] || return 0
	[[ -t 0 ]] || die "there is no terminal to ask on, so nothing was created. To agree, give --yes"
	read -r -p "Type yes to go on: " answer || true
	[[ $answer == yes ]] || die "nothing was created"
}

# Waits for an operation of the set, and prints its last description.
finished() {
	local look operation
	for ((look = 0; look < max_looks; look++)); do
		operation="$(cfn describe-stack-set-operation --stack-set-name "$name" --operation-id "$1" --query StackSetOperation)" || return 1
		if [[ ! $(jq -r .Status <<<"$operation") =~ ^(QUEUED|RUNNING|STOPPING)$ ]]; then
			echo "$operation"
			return 0
		fi
		sleep "$pause"
	done
	say "operation $1 has not ended"
	return 1
}

succeeds() {
	[[ $(finished "$1" | jq -r .Status) != SUCCEEDED ]] || return 0
	cfn list-stack-set-operation-results --stack-set-name "$name" --operation-id "$1" --query 'Summaries[].StatusReason' --output text >&2
	return 1
}

deploy() {
	local operation
	say "creating the roles"
	cfn create-stack --stack-name "$roles_stack" --template-body "file://$here/canary-roles.yaml" \
		--capabilities CAPABILITY_NAMED_IAM --tags "Key=Canary,Value=$mark" >/dev/null
	if ! cfn wait stack-create-complete --stack-name "$roles_stack"; then
		cfn describe-stack-events --stack-name "$roles_stack" --output text \
			--query "StackEvents[?ResourceStatus=='CREATE_FAILED'].ResourceStatusReason" >&2
		die "could not create the roles"
	fi
	say "deploying the StackSet"
	cfn create-stack-set --stack-set-name "$name" --template-body "file://$here/canary.yaml" --description "$mark" \
		--capabilities CAPABILITY_NAMED_IAM --permission-model SELF_MANAGED --execution-role-name "$name-execution" \
		--administration-role-arn "arn:$partition:iam::$account:role/$name-administration" >/dev/null
	operation="$(cfn create-stack-instances "${the_instance[@]}" --query OperationId --output text)"
	succeeds "$operation" || die "could not deploy the StackSet"
}

change() {
	say "making three changes"
	aws sns set-topic-attributes --topic-arn "$topics-changed" --attribute-name DisplayName --attribute-value after
	aws sns delete-topic --topic-arn "$topics-deleted"
	aws iam attach-role-policy --role-name "$name-role" --policy-arn "$policy"
	sleep "$pause" # IAM and SNS show a change only after a while
}

# Prints how a route's report.json compares with the changes, a line for each.
compare() {
	jq -r --arg route "$1" --arg policy "$policy" '
		"Role has the policy AWSDenyAll" as $grant
		| def line:
			# Found either way, if CloudFormation does notice the policy.
			if .logical_id == "Role" and (.actual // "" | contains($policy)) then $grant
			elif .kind == "DELETED" then "\(.logical_id) is gone"
			elif .kind == "MODIFIED" then "\(.logical_id) has \(.path) \(.actual), not \(.expected)"
			else [.kind, .logical_id, .path, .actual] | map(values) | join(" ") end
			+ if .state == "OPEN" then "" else " (\(.state))" end;
		["Changed has /DisplayName after, not before", "Deleted is gone", "Untouched was compared", "Role was compared", $grant] as $facts
		| [.findings[] | line] as $found
		| [.stack_sets[].resources[] | select(.coverage == "COMPARED") | "\(.logical_id) was compared"] as $compared
		# Without a role, no audit reads IAM itself.
		| ($facts[] | select(. != $grant or $route == "direct") | if IN($found[], $compared[]) then "match    \(.)" else "MISSING  \(.)" end),
			($found | group_by(.)[] | (if .[0] | IN($facts[]) then .[1:] else . end)[] | "EXTRA    \(.)"),
			(.gaps[] | select(.blocking) | "GAP      \(.kind): \(.detail)")' "$work/$1/report.json"
}

# Audits by one route, set or direct, and prints the comparison.
audit() {
	local bundle="$work/$1" code=0 flags=(--admin-accounts "$account" --accounts "$account" --admin-regions "$region" --regions "$region")
	# With a role, the set's audit would read the stack itself, and check it again if the set's check failed.
	# The caller's own account is entered without the role, but --direct needs one named.
	[[ $1 == set ]] || flags+=(--direct --role-name "$name-unused")
	driftaudit run --out "$bundle" --call-as SELF --stack-sets "$name" --no-cloudtrail --timeout 20m "${flags[@]}" >"$bundle.log" 2>&1 || code=$?
	[[ ! -f $bundle/report.json ]] || compare "$1"
	if [[ $code != 3 || ! -f $bundle/report.json ]]; then
		echo "FAILED   the audit exited $code, where open findings give 3"
		tail -n 20 "$bundle.log" >&2
	fi
}

# Prints AWS's error from a call's stderr, on one line.
refusal() { jq -Rrs 'gsub("\\s+"; " ") | sub("^.*An error occurred "; "") | "refused: \(.[:300])" | rtrimstr(" ")' "$work/error"; }

# Prints what AWS does where its documentation is silent. It has a detection of
# its own, so that it has something to say when the audits fail.
probe() {
	local id="canary-$$" repeated=accepted operation rows
	local detect=(cfn detect-stack-set-drift --stack-set-name "$name" --operation-id "$id")
	"${detect[@]}" >/dev/null 2>"$work/error" || { echo "a detection: $(refusal)"; return; }
	"${detect[@]}" >/dev/null 2>"$work/error" || repeated="$(refusal)"
	echo "an operation id, repeated at once: $repeated"
	operation="$(finished "$id")" || { echo "a detection: not seen to end"; return; }
	rows="$(cfn list-stack-instance-resource-drifts --stack-set-name "$name" --operation-id "$id" \
		--stack-instance-account "$account" --stack-instance-region "$region" 2>"$work/error")" || { echo "the rows: $(refusal)"; return; }
	jq -r --argjson operation "$operation" '
		def seconds: capture("^(?<whole>.{19})(?<part>\\.[0-9]+)?") | (.whole + "Z" | fromdate) + ("0" + (.part // "") | tonumber);
		def status($id): first(.[] | select(.LogicalResourceId == $id) | .StackResourceDriftStatus) // "no row";
		.Summaries // [] |
		"a detection: \($operation.Status)",
		"the untouched topic, in unfiltered ListStackInstanceResourceDrifts: \(status("Untouched"))",
		"the role with the attached policy, by CloudFormation alone: \(status("Role"))",
		"seconds from the start of the operation to its rows: \(
			map((.Timestamp | seconds) - ($operation.CreationTimestamp | seconds) | . * 1000 | round / 1000)
			| if . == [] then "no rows" else "\(min) to \(max)" end)"' <<<"$rows"
	echo "a REVERT_DRIFT change set on the set's stack: $(probe_change_set "$(jq -r '.Summaries[0].StackId // ""' <<<"$rows")")"
}

# The change set is never executed, and goes with its stack.
probe_change_set() {
	local change_set=(--stack-name "$1" --change-set-name "$name")
	[[ -n $1 ]] || { echo "not tried"; return; }
	cfn create-change-set "${change_set[@]}" --deployment-mode REVERT_DRIFT --use-previous-template \
		--capabilities CAPABILITY_NAMED_IAM >/dev/null 2>"$work/error" || { refusal; return; }
	cfn wait change-set-create-complete "${change_set[@]}" 2>/dev/null || true # the description says why
	cfn describe-change-set "${change_set[@]}" | jq -r '[.Status, "\(.Changes | length) changes", .StatusReason // empty] | join(", ")'
}

# Copies its input, indented, without account ids or the ARNs that name people.
quoted() { jq -Rr '"  " + gsub("arn:[a-z-]+:(sts|iam)::[0-9]{12}:[^ ]+"; "PRINCIPAL") | gsub("(?<![0-9a-f-])[0-9]{12}"; "ACCOUNT")'; }

examine() {
	say "auditing by the set"
	audit set >"$work/set.txt"
	say "auditing with --direct"
	audit direct >"$work/direct.txt"
	say "looking at what AWS leaves undocumented"
	probe >"$work/aws.txt" || true
	matched=true
	[[ $(jq -Rn '[inputs] | length == 9 and all(startswith("match"))' "$work/set.txt" "$work/direct.txt") == true ]] || matched=false
	{
		echo "Canary of $(driftaudit version | head -n 1), in $region"
		echo "By the set:" && quoted <"$work/set.txt"
		echo "With --direct:" && quoted <"$work/direct.txt"
		echo "Seen of AWS:" && quoted <"$work/aws.txt"
		if [[ $matched == true ]]; then
			echo "MATCH: each route found the changes that it can see, and nothing else."
		else
			echo "MISMATCH: please put these lines in a bug report."
		fi
	} >"$work/result.txt"
	cat "$work/result.txt"
	say "those lines, both bundles and their logs are in $work"
}

# Repeats a call while an operation holds the set, as an interrupted audit's detection may.
when_free() {
	local look
	for ((look = 0; look < max_looks; look++)); do
		"$@" 2>"$work/error" && return 0
		[[ $(<"$work/error") == *OperationInProgress* ]] || break
		sleep "$pause"
	done
	cat "$work/error" >&2
	return 1
}

delete_stack() { cfn delete-stack --stack-name "$1" && cfn wait stack-delete-complete --stack-name "$1"; }

delete_instance() {
	local operation
	operation="$(when_free cfn delete-stack-instances "${the_instance[@]}" "$1" --query OperationId --output text)" && succeeds "$operation"
}

remove_instance() {
	local stack
	# IAM will not delete a role that has a policy.
	if ! aws iam detach-role-policy --role-name "$name-role" --policy-arn "$policy" 2>"$work/error"; then
		[[ $(<"$work/error") == *NoSuchEntity* ]] || cat "$work/error" >&2
	fi
	delete_instance --no-retain-stacks && return 0
	say "StackSets did not delete its stack, so trying with your own rights"
	stack="$(cfn list-stack-instances --stack-set-name "$name" --query 'Summaries[0].StackId' --output text)" || return 1
	[[ $stack != arn:* ]] || delete_stack "$stack" || return 1
	delete_instance --retain-stacks
}

remove_set() {
	local found instances
	found="$(find_set)" || return 1
	[[ ${found#* } == "$mark"* ]] || return 0
	instances="$(cfn list-stack-instances --stack-set-name "$name" --query 'length(Summaries)')" || return 1
	[[ $instances == 0 ]] || remove_instance || return 1
	when_free cfn delete-stack-set --stack-set-name "$name"
}

remove_roles() {
	local found
	found="$(find_roles_stack)" || return 1
	[[ ${found#* } == "$mark"* ]] || return 0
	delete_stack "${found%% *}"
}

remove() {
	local left again="AWS_REGION=$region $0 --remove"
	trap 'say "removal was interrupted. To finish it in account $account: $again" 2>&3; exit 130' INT TERM
	say "removing the canary from account $account, Region $region"
	# The set cannot be removed without its roles, so they stay while it does.
	if remove_set; then
		remove_roles || true
	fi
	left="$(existing)" || die "could not see what is left in account $account. To try again: $again"
	[[ -z $left ]] || die "these are left in account $account:"$'\n'"$left"$'\n'"It removes only what a canary made in $region. To try again: $again"
	say "nothing is left"
}

# Inside a trap, a bare return gives the status from before the trap, so all that this calls names its own.
# The reader of a pipe dies of Ctrl-C too, and a terminal may close: neither must stop the removal.
on_exit() {
	local code=$?
	set +e
	trap '' HUP PIPE
	remove 2>&3
	case "$code" in
	0 | 130) exit "$code" ;;
	*) [[ ${matched:-} == false ]] && exit 3 ;;
	esac
	exit 1
}

[[ ${BASH_SOURCE[0]} == "$0" ]] || return 0 # sourced, for its functions

read_flags "$@"
PATH="$PATH:$here/.." # where a release archive has driftaudit
require aws
require jq
[[ $only_remove == true ]] || require driftaudit
unset "${!DRIFTAUDIT_@}" # the user's settings could widen the audit, or accept a finding
find_account

if [[ $only_remove == true ]]; then
	work="$(mktemp -d)"
	trap 'rm -rf "$work"' EXIT
	remove
	exit
fi

ask
taken="$(existing)" || die "could not see whether its names are free, so nothing was created"
[[ -z $taken ]] || die "nothing was created, because these exist already:"$'\n'"$taken"$'\n'"If an earlier canary left them, run $0 --remove in its Region."

mark+=" in process $$ at $(date -u +%Y%m%dT%H%M%SZ)" # so that of two runs at once, neither removes the other's
work="$(mktemp -d "${TMPDIR:-/tmp}/$name.XXXXXX")"
trap on_exit EXIT
trap 'exit 130' HUP INT TERM
deploy
change
examine
[[ $matched == true ]]
