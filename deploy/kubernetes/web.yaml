apiVersion: apps/v1
kind: Deployment
metadata: {name: airlock-web}
spec:
  replicas: 2
  selector:
    matchLabels: {app: airlock, part: web}
  template:
    metadata:
      labels: {app: airlock, part: web}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      enableServiceLinks: false
      containers:
        - name: web
          image: airlock
          args: [serve, --only, web, --host, 0.0.0.0]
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
          ports: [{name: http, containerPort: 8000}]
          startupProbe:
            httpGet:
              path: /healthz
              port: http
              httpHeaders: [{name: Host, value: localhost}]
            failureThreshold: 30
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
              httpHeaders: [{name: Host, value: localhost}]
            timeoutSeconds: 6
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
              httpHeaders: [{name: Host, value: localhost}]
            timeoutSeconds: 30
      volumes:
        - name: keys
          secret: {secretName: airlock-keys, defaultMode: 0440}
        - name: home
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata: {name: airlock}
spec:
  selector: {app: airlock, part: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: airlock
  # For ingress-nginx; give another controller the same settings. Airlock limits each body itself, answers are
  # streamed, and a model may take an hour.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
spec:
  tls: [{hosts: [airlock.example.org], secretName: airlock-tls}]
  rules:
    - host: airlock.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: airlock, port: {name: http}}
