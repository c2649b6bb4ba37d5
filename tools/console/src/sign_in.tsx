import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { get, post, problemOf, visitor } from "./lib/api";
import { go } from "./lib/router";
import { Failure, Loading } from "./ui/basics";
import { Field } from "./ui/controls";
import { Logo } from "./ui/logo";

/** By the link that was opened, or else by the cookie. It gives what to tell one who is not let in. */
async function arrive(): Promise<string> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  let refusal = "";
  if (code) {
    go(location.pathname + location.search, { replace: true });
    try {
      visitor.set(await post("/sign-in", {}, { code }));
      return "";
    } catch (error) {
      refusal = problemOf(error).message;
    }
  }
  try {
    visitor.set(await get("/sign-in"));
    return "";
  } catch (error) {
    const problem = problemOf(error);
    return problem.status === 401 ? refusal : problem.message;
  }
}

// A link that is pasted into this very page does not load it anew.
window.addEventListener("hashchange", () => {
  if (location.hash.startsWith("#code=")) location.reload();
});

const arrival = arrive();

export function SignIn(): JSX.Element {
  const [refusal, setRefusal] = useState<string>();
  const [token, setToken] = useState("");
  useEffect(() => {
    document.title = "Troupe";
    void arrival.then(setRefusal);
  }, []);

  const submit = (event: Event): void => {
    event.preventDefault();
    post("/sign-in", {}, { token }).then(
      (who) => visitor.set(who),
      (error: unknown) => setRefusal(problemOf(error).message),
    );
  };
  return (
    <main class="sign-in">
      {refusal === undefined ? (
        <Loading />
      ) : (
        <form class="card" onSubmit={submit}>
          <Logo />
          <h1>Sign in to Troupe</h1>
          <p>
            Run <code>troupe console</code> and open the link that it prints, or paste a token.
          </p>
          <Field
            label="Token"
            kind="password"
            value={token}
            onChange={setToken}
            required
            hint="An administrator makes one with `troupe admin token USER`."
          />
          {refusal && <Failure>{refusal}</Failure>}
          <button class="primary">Sign in</button>
        </form>
      )}
    </main>
  );
}
