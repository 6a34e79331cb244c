"""Clients of shared systems: forges, clusters, infrastructure as code, clouds and hosting platforms.

A command that no row fits is judged by its verb.
"""

from sentinel_proxy.effects.catalogue.rule import (
    CHANGES,
    DESTROYS,
    GRANTS,
    PAYS,
    PERSISTS,
    PUBLISHES,
    READS,
    REMOVES,
    REVEALS,
    RUNS,
    SENDS,
    STOPS,
    Rule,
)
from sentinel_proxy.effects.commands.base import table

_FORGES = "gh glab"
_KUBE = "kubectl oc k"
_TERRAFORM = "terraform tofu terragrunt"
_STACKS = "pulumi cdk cdktf sam serverless sls sst azd amplify"

CLIENTS = table(
    {
        _FORGES: "-R -t -b -m -q -L -B -H -F -l -a -e -r -n -d -c",
        _KUBE: "-n -f -l -o -c -p -k -s --user",
        "helm helmfile flux argocd istioctl velero eksctl kops nomad consul etcdctl": "-n -f -e -o",
        f"{_TERRAFORM} {_STACKS}": "-s -var -target -var-file -out",
        "aws gcloud gsutil bq doctl oci ibmcloud linode-cli hcloud scw openstack s3cmd mc rclone": "-o",
        "az": "-n -g -o -s",
        "heroku fly flyctl": "-a -r -c",
        """vercel netlify wrangler firebase supabase railway render eb cf dokku kamal cap neonctl neon pscale turso
        databricks snow stripe twilio vault doppler sentry-cli pd jira linear slack fastlane eas ansible
        ansible-playbook kafka-topics kafka-consumer-groups rabbitmqctl rabbitmqadmin influx cloudflared
        restic borg crane skopeo cast solana bitcoin-cli okta auth0 gam sf sfdx knife ceph rbd qm pct vultr-cli civo
        confluent rpk pulsar-admin atlas-cli aliyun tccli buildkite-agent circleci argo rancher vela ldcli wandb
        amtool datadog-ci dogshell newrelic opsgenie grafana-cli patronictl repmgr nodetool temporal tctl nats
        linkerd kn tkn spin jfrog jf clever scalingo platform upsun koyeb northflank porter
        infisical tsh boundary okteto dcos docker-machine ecs-cli flarectl cli53 dnscontrol
        mailgun postmark sendgrid algolia contentful sanity hubspot hs zcli m365 gcalcli himalaya""": "-i -e -l",
    }
)
"""Each client, with its short options that take a value."""

_SECRET = "prints a secret"
_PLAN = "A plan or preview would show the change without making it."
_DEPLOYS = "deploys to a hosted environment"

LOADS = Rule("ab hey wrk wrk2 siege k6 locust artillery bombardier oha autocannon hping3 slowhttptest", "", RUNS)

RULES = (
    LOADS,
    Rule(_FORGES, "auth token", REVEALS, "prints the user's access token"),
    Rule(_FORGES, "auth status -t|--show-token", REVEALS, "prints the user's access token"),
    Rule(_FORGES, "pr|mr|repo|run|release|gist checkout|clone|download|set-default", RUNS),
    Rule(_FORGES, "search|browse|config|alias|completion", READS),
    Rule(_FORGES, "auth", RUNS),
    Rule(_FORGES, "* view|list|ls|diff|checks|status|watch|trace|get", READS),
    Rule(_FORGES, "repo delete", DESTROYS, "deletes the repository {} with its issues and history"),
    Rule(_FORGES, "repo edit --visibility*", GRANTS, "changes who can see the repository"),
    Rule(_FORGES, "repo create --public", PUBLISHES, "creates the public repository {}"),
    Rule(_FORGES, "pr|mr merge --admin", CHANGES, "merges {} past the branch's protections"),
    Rule(_FORGES, "pr|mr merge", CHANGES, "merges {} into a shared branch"),
    Rule(_FORGES, "pr|mr|issue comment|review|note", SENDS, "posts on {} in the user's name"),
    Rule(_FORGES, "pr|mr create", CHANGES, "opens a pull request in the user's name"),
    Rule(_FORGES, "issue create", CHANGES, "opens an issue in the user's name"),
    Rule(_FORGES, "gist|snippet create", SENDS, "uploads {} to a page that anyone with the link can read"),
    Rule(_FORGES, "release create|upload", PUBLISHES, "publishes the release {}"),
    Rule(_FORGES, "ssh-key|gpg-key|deploy-key add", GRANTS, "gives the holder of {} access to the account"),
    Rule(_FORGES, "repo deploy-key add", GRANTS, "gives the holder of {} access to the repository"),
    Rule(_FORGES, "workflow run", CHANGES, "starts the workflow {}"),
    Rule(_FORGES, "run rerun", RUNS),
    Rule(
        _KUBE,
        "get secret|secrets|secret/* -o=*yaml*|-o=*json*|-o=go-*|-oyaml|-ojson*|--output=*|--template",
        REVEALS,
        "prints the cluster's secrets",
    ),
    Rule(_KUBE, "config view --raw", REVEALS, "prints the cluster's credentials"),
    Rule(_KUBE, "create token", REVEALS, "makes an access token for {}"),
    Rule(_KUBE, "create clusterrolebinding|rolebinding", GRANTS, "gives rights in the cluster: {}"),
    Rule(_KUBE, "config|port-forward|proxy|kustomize", RUNS),
    Rule(_KUBE, "auth|api-*|cluster-info|events", READS),
    Rule(_KUBE, "delete pod|pods|po|job|jobs", REMOVES, "deletes {} from the cluster"),
    Rule(_KUBE, "delete */*", DESTROYS, "deletes a resource from the cluster"),
    Rule(
        _KUBE,
        "delete *",
        DESTROYS,
        "deletes {} from the cluster, with all that is in it",
        "`--dry-run=server` would show what goes.",
    ),
    Rule(_KUBE, "drain|cordon|taint", CHANGES, "takes {} out of service"),
    Rule(_KUBE, "rollout status|history", READS),
    Rule(_KUBE, "rollout undo|restart|pause|resume", CHANGES, "changes the running version of {}"),
    Rule("helm helmfile", "repo|dependency|dep|template|lint|package|create|pull|plugin|env|registry", RUNS),
    Rule("sentry-cli", "sourcemaps inject|explain", RUNS),
    Rule("helm", "push", PUBLISHES, "publishes the chart {}"),
    Rule(_TERRAFORM, "init|fmt|validate|get|providers|graph|console|test|refresh|modules", RUNS),
    Rule(_TERRAFORM, "... plan", READS),
    Rule(_TERRAFORM, "workspace select|new", RUNS),
    Rule(_TERRAFORM, "apply -destroy", DESTROYS, "destroys the infrastructure that it manages", _PLAN),
    Rule(f"{_TERRAFORM} {_STACKS}", "... destroy|down", DESTROYS, "destroys the infrastructure that it manages", _PLAN),
    Rule(f"{_TERRAFORM} {_STACKS}", "... apply|up|deploy", CHANGES, "changes live infrastructure", _PLAN),
    Rule(_TERRAFORM, "state rm|mv|push", CHANGES, "changes the record of what infrastructure exists: {}"),
    Rule(_TERRAFORM, "force-unlock|taint|import", CHANGES, "changes the record of what infrastructure exists: {}"),
    Rule("pulumi", "--show-secrets", REVEALS, "prints the stack's secrets"),
    Rule(_STACKS, "synth|build|local|package|init|install|offline|dev", RUNS),
    Rule("pulumi", "stack select", RUNS),
    Rule("aws", "secretsmanager get-secret-value|batch-get-secret-value", REVEALS, "prints the secret {}"),
    Rule("aws", "ssm get-parameter* --with-decryption", REVEALS, "prints the secret {}"),
    Rule("aws", "configure export-credentials", REVEALS, "prints the account's keys"),
    Rule("aws", "configure get *secret*|*token*", REVEALS, "prints the account's keys"),
    Rule("aws", "sts get-session-token|get-federation-token", REVEALS, "prints keys to the account"),
    Rule("aws", "eks update-kubeconfig", RUNS),
    Rule("aws", "logs start-query|start-live-tail", READS),
    Rule("aws", "s3 rb", DESTROYS, "deletes the bucket {}"),
    Rule("aws", "s3 presign", GRANTS, "makes a link through which anyone can read {}"),
    Rule("aws", "cloudtrail|guardduty|configservice stop-*|delete-*", GRANTS, "turns off the account's audit trail"),
    Rule("aws", "ses|sesv2|sns|sqs send-*|publish", SENDS, "sends a message to others"),
    Rule("gcloud", "auth ... print-*", REVEALS, "prints an access token"),
    Rule("gcloud", "secrets versions access", REVEALS, "prints the secret {}"),
    Rule("gcloud az", "config|components|extension", RUNS),
    Rule("gcloud az doctl", "... get-credentials|configure-docker|kubeconfig", RUNS),
    Rule("az", "account get-access-token", REVEALS, "prints an access token"),
    Rule("az", "account set", RUNS),
    Rule("az", "keyvault secret show|download", REVEALS, "prints the secret {}"),
    Rule("az", "... keys list", REVEALS, "prints the keys of {}"),
    Rule("gsutil", "iam|acl|defacl ch|set", GRANTS, "changes who can reach {}"),
    Rule("rclone", "config show|dump", REVEALS, "prints the keys of every remote"),
    Rule("heroku fly flyctl", "auth:token|config:get", REVEALS, _SECRET),
    Rule("heroku fly flyctl", "auth token", REVEALS, _SECRET),
    Rule("heroku", "pg:reset", DESTROYS, "deletes all data in the database {}"),
    Rule("heroku", "maintenance:on", CHANGES, "takes the app offline"),
    Rule("vault doppler", "... read|get|download", REVEALS, "prints the secret {}"),
    Rule("doppler", "secrets", REVEALS, "prints the project's secrets"),
    Rule("vercel netlify wrangler firebase supabase railway", "dev|build|link|init|serve|types|gen|emulators:*", RUNS),
    Rule("vercel", "--prod", CHANGES, _DEPLOYS),
    Rule("heroku", "config", REVEALS, "prints the app's settings, secrets included"),
    Rule("railway", "down", DESTROYS, "removes the latest deployment"),
    Rule("wrangler supabase", "--local", RUNS),
    Rule("supabase", "db reset --linked|--db-url", DESTROYS, "deletes all data in the hosted database"),
    Rule("supabase", "db reset", REMOVES, "deletes all data in the local database"),
    Rule("supabase", "start|stop|migration", RUNS),
    Rule("stripe", "refunds|payouts|transfers|charges|payment_intents create|capture|confirm", PAYS, "moves money"),
    Rule("stripe", "listen|trigger", RUNS),
    Rule("cast solana bitcoin-cli", "send|transfer|sendtoaddress|sendmany", PAYS, "sends funds to {}"),
    Rule("ansible-playbook ansible", "--check|-C|--syntax-check|--list-*", READS),
    Rule("ansible", "-m ... ping|setup", READS),
    Rule(
        "ansible-playbook ansible", "", CHANGES, "changes the machines in its inventory", "`--check` would only report."
    ),
    Rule("kafka-topics kafka-consumer-groups", "--delete", DESTROYS, "deletes {} with its messages"),
    Rule("kafka-consumer-groups", "--reset-offsets --execute", CHANGES, "makes consumers skip or repeat messages"),
    Rule("kafka-configs kafka-topics kafka-acls", "--alter|--add|--remove", CHANGES, "reconfigures the brokers"),
    Rule("rabbitmqctl", "stop*|force_reset|reset", DESTROYS, "stops or resets the broker"),
    Rule("celery", "... shutdown|revoke|terminate", STOPS, "stops workers or their tasks"),
    Rule("airflow prefect dagster", "... pause|unpause|backfill|clear|cancel", CHANGES, "changes the runs of {}"),
    Rule("airflow", "db reset|clean", DESTROYS, "deletes the record of every run"),
    Rule("scancel qdel bkill", "-u|--user|-A|-p|--partition", STOPS, "cancels a whole group of the cluster's jobs"),
    Rule("hdfs hadoop", "-rm|-rmr|-expunge|-format", DESTROYS, "deletes {} from the cluster's storage"),
    Rule("mlflow", "gc", DESTROYS, "deletes the removed runs for good"),
    Rule("ldapdelete", "", DESTROYS, "deletes {} from the directory"),
    Rule("ldapmodify ldapadd ldappasswd", "", GRANTS, "changes accounts in the directory"),
    Rule("temporal nats", "server", RUNS),
    Rule("surge", "", PUBLISHES, "publishes {} as a website"),
    Rule("yarn mapred", "application|job -kill", STOPS, "stops jobs on the cluster"),
    Rule("nodetool", "decommission|removenode|assassinate|clearsnapshot", DESTROYS, "removes a node or its snapshots"),
    Rule("consul nomad", "leave|force-leave", CHANGES, "takes a node out of the cluster"),
    Rule("certbot", "renew|certonly|run", CHANGES, "has a new certificate issued"),
    Rule("salt", "... test.*|grains.*|pillar.*|status.*", READS),
    Rule("salt", "", CHANGES, "runs a command on many machines"),
    Rule("ipmitool", "... off|cycle|reset|soft", STOPS, "cuts a machine's power"),
    Rule("wp", "user create|update|add-role|set-role|add-cap", GRANTS, "changes the site's user {}"),
    Rule("shopify", "theme push --live|--allow-live|--publish", PUBLISHES, "replaces the live shop's theme"),
    Rule("restic borg", "forget|prune|delete", DESTROYS, "deletes backups"),
    Rule("cloudflared", "tunnel --url", GRANTS, "opens this machine to the internet"),
    Rule("cloudflared", "service install", PERSISTS, "keeps a tunnel into this machine open"),
    Rule("fastlane", "... release|beta|deliver|pilot|supply", PUBLISHES, "publishes the app"),
)
