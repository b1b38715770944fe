# Bring your own PostgreSQL and Redis, and make these secrets:
#   airlock        DATABASE_URL (the service's role), CELERY_BROKER_URL, AIRLOCK_METRICS_TOKEN
#   airlock-owner  DATABASE_URL (the owner's role), CELERY_BROKER_URL
#   airlock-keys   keys.json, from `airlock keys init`
apiVersion: v1
kind: ConfigMap
metadata: {name: airlock}
data:
  AIRLOCK_HOSTS: airlock.example.org
  AIRLOCK_OWNER: The Example Consortium
  AIRLOCK_PROXIES: "1"
  AIRLOCK_KEYS_FILE: /keys/keys.json
