-- The role that the service runs as. It owns nothing; `airlock migrate --grant airlock_service` gives it its rights.
\getenv password SERVICE_PASSWORD
CREATE ROLE airlock_service LOGIN PASSWORD :'password';
