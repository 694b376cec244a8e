// Gives a browser that has no columns or views of its own those that show Tranche's trouble. See login.go.
(() => {
  const offer = (setting, value) => {
    const stored = JSON.parse(localStorage.getItem(setting) ?? "{}");
    if (!stored.default) {
      localStorage.setItem(setting, JSON.stringify({ ...stored, default: value }));
    }
  };
  const columns = ["Status", "Workflow ID", "Type", "Outcome", "Start"];
  offer("namespace-workflow-table-columns", columns.map((label) => ({ label })));
  offer("saved-workflow-queries", [
    { id: "attention", type: "user", name: "Needs a person", query: '`WorkflowType`="NeedsAttention" AND `ExecutionStatus`="Running"' },
    { id: "documents", type: "user", name: "Documents", query: '`WorkflowType`="Document"' },
  ]);
})();
