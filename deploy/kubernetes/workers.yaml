# The first worker's folder keeps each log's latest checkpoint, by which a restored database is noticed.
apiVersion: apps/v1
kind: Deployment
metadata: {name: airlock-worker}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: airlock, part: worker}
  template:
    metadata:
      labels: {app: airlock, part: worker}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      enableServiceLinks: false
      containers:
        - name: worker
          image: airlock
          args: [serve, --only, worker, --queue, quick, --queue, audits]
          envFrom:
            - configMapRef: {name: airlock}
            - secretRef: {name: airlock}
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
          persistentVolumeClaim: {claimName: airlock-home}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: airlock-home}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: airlock-bulk-worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app: airlock, part: bulk-worker}
  template:
    metadata:
      labels: {app: airlock, part: bulk-worker}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      enableServiceLinks: false
      containers:
        - name: bulk-worker
          image: airlock
          args: [serve, --only, worker, --queue, bulk]
          envFrom:
            - configMapRef: {name: airlock}
            - secretRef: {name: airlock}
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
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: airlock-scheduler}
spec:
  replicas: 1
  selector:
    matchLabels: {app: airlock, part: scheduler}
  template:
    metadata:
      labels: {app: airlock, part: scheduler}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      enableServiceLinks: false
      containers:
        - name: scheduler
          image: airlock
          args: [serve, --only, scheduler]
          envFrom:
            - configMapRef: {name: airlock}
            - secretRef: {name: airlock}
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
