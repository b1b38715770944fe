# Run before each new release. Only this job holds the owner's DATABASE_URL.
apiVersion: batch/v1
kind: Job
metadata: {name: airlock-migrate}
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: OnFailure
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      enableServiceLinks: false
      containers:
        - name: migrate
          image: airlock
          args: [migrate, --grant, airlock_service]
          envFrom:
            - configMapRef: {name: airlock}
            - secretRef: {name: airlock-owner}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext: {allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: home, mountPath: /var/lib/airlock}
      volumes:
        - name: keys
          secret: {secretName: airlock-keys, defaultMode: 0440}
        - name: home
          emptyDir: {}
