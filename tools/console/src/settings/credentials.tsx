import type { JSX } from "preact";

import { post, type Schema } from "../lib/api";
import { moment } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Ago, Badge } from "../ui/basics";
import { ask, given, tell } from "../ui/dialog";
import { FilterBar, Toggle } from "../ui/filters";
import { Collection, deletion } from "./collection";

function editSecret(secret?: Schema["Secret"]): void {
  ask({
    title: secret ? `Replace ${secret.name}` : "Add a secret",
    fields: {
      name: { label: "Name", required: true, hint: "That of its variable, such as HF_TOKEN.", when: () => !secret },
      value: {
        label: "Value",
        kind: "secret",
        required: true,
        hint: "It is never shown again, and is masked in logs.",
      },
      registry: {
        label: "Registry",
        value: secret?.registry ?? "",
        hint: "A host, if the value is USER:PASSWORD for its images.",
      },
    },
    confirm: secret ? "Replace" : "Add",
    act: (values) =>
      secret
        ? post("/secrets/{name}", { name: secret.name }, { ...given(values), registry: values.registry })
        : post("/secrets", {}, given(values)),
  });
}

export function Secrets(): JSX.Element {
  return (
    <Collection
      title="Secrets"
      about="Only your own tasks get them."
      query={useQuery("/secrets")}
      nameOf={(secret) => secret.name}
      columns={[
        { title: "Name", cell: (secret) => <b>{secret.name}</b> },
        { title: "Registry", cell: (secret) => secret.registry },
        { title: "Added", kind: "minor", cell: (secret) => <Ago time={secret.created_at} /> },
        { title: "Changed", cell: (secret) => <Ago time={secret.updated_at} /> },
      ]}
      commands={(secret) => [
        { label: "Replace", run: () => editSecret(secret) },
        deletion("/secrets/{name}", secret.name, "Tasks that name it can no longer start."),
      ]}
      add={{ label: "Add secret", run: () => editSecret() }}
      empty="You have no secret."
    />
  );
}

function stateOf({ revoked_at, expires_at }: Schema["Token"]): string {
  if (revoked_at) return "Revoked";
  return Date.parse(expires_at) < Date.now() ? "Expired" : "Valid";
}

export function Tokens({ me }: { me: Schema["Visitor"] }): JSX.Element {
  const query = useQuery("/tokens", useFilters().pick("all"));
  const add = (): void =>
    ask({
      title: "Make a token",
      fields: {
        user: { label: "For", placeholder: me.user, when: () => me.administrator },
        expires: { label: "Lasts", placeholder: "as long as it may, up to 90d" },
      },
      confirm: "Make",
      act: async (values) => {
        const { token } = await post("/tokens", {}, given(values));
        tell(
          "Copy it now",
          <>
            <p>It is not shown again. Whoever has it acts as its user.</p>
            <pre class="secret">{token}</pre>
          </>,
        );
      },
    });
  return (
    <>
      {me.administrator && (
        <FilterBar>
          <Toggle name="all" label="Everyone's" />
        </FilterBar>
      )}
      <Collection
        title="Tokens"
        about="For the command line, scripts and this console."
        query={{ ...query, data: query.data?.toReversed() }}
        nameOf={(token) => token.id}
        columns={[
          { title: "Id", cell: (token) => <code>{token.id}</code> },
          { title: "For", kind: "minor", cell: (token) => token.user ?? "(joining)" },
          { title: "State", cell: (token) => <Badge status={stateOf(token)} /> },
          { title: "Made by", kind: "minor", cell: (token) => token.issuer },
          { title: "Made", kind: "minor", cell: (token) => <Ago time={token.created_at} /> },
          { title: "Expires", cell: (token) => moment(token.expires_at) },
        ]}
        commands={(token) => [
          stateOf(token) === "Valid" &&
            deletion("/tokens/{name}", token.id, "Whatever uses it is refused at once, this console too.", "Revoke"),
        ]}
        add={{ label: "Make token", run: add }}
        empty="You have no token."
      />
    </>
  );
}
