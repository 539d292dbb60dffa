---
# Source: bpfprof/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bpfprof
  namespace: kube-system
---
# Source: bpfprof/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bpfprof
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
# Source: bpfprof/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bpfprof
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bpfprof
subjects:
  - kind: ServiceAccount
    name: bpfprof
    namespace: kube-system

---
# Source: bpfprof/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: bpfprof
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: bpfprof
      app.kubernetes.io/instance: bpfprof
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bpfprof
        app.kubernetes.io/instance: bpfprof
    spec:
      serviceAccountName: bpfprof
      hostPID: true
      nodeSelector: {"kubernetes.io/os":"linux"}
      tolerations: [{"operator":"Exists"}]
      imagePullSecrets: []
      containers:
        - name: agent
          image: localhost/bpfprof:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - agent
            - --dir=/store
            - --listen=:7171
            - "--frequency=19"
            - "--interval=10s"
            - "--pod-labels=app,app.kubernetes.io/name"
            - "--retain=7d"
            - "--retain-size=1G"
          env:
            - name: BPFPROF_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: http, containerPort: 7171}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          resources: {"limits":{"cpu":"500m","memory":"512Mi"},"requests":{"cpu":"10m","memory":"64Mi"}}
          securityContext:
            runAsUser: 0
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The default profile forbids reading other containers' entries in /proc.
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              add: ["BPF","PERFMON","SYS_PTRACE","CHECKPOINT_RESTORE","DAC_READ_SEARCH","SYSLOG"]
          volumeMounts:
            - {name: store, mountPath: /store}
            - {name: container-names, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: store
          hostPath: {path: /var/lib/bpfprof, type: DirectoryOrCreate}
        # It holds only links, whose names tell each container's pod when the API cannot.
        - name: container-names
          hostPath: {path: /var/log/containers, type: DirectoryOrCreate}
