#include "runtime/codec/administration.hpp"

namespace troupe {

namespace mapping {

void put(schema::Token::Builder out, const Token& token) {
  out.setId(view(token.id.value));
  out.setKind(static_cast<schema::TokenKind>(token.kind));
  out.setUser(view(token.user.value));
  out.setDigest(view(token.digest));
  out.setIssuer(view(token.issuer.value));
  out.setCreatedAt(micros(token.created_at));
  out.setExpiresAt(micros(token.expires_at));
  out.setRevokedAt(micros(token.revoked_at));
}

Token get(schema::Token::Reader in) {
  return {.id = {get(in.getId())},
          .kind = from_wire<TokenKind>(in.getKind()),
          .user = {get(in.getUser())},
          .digest = get(in.getDigest()),
          .issuer = {get(in.getIssuer())},
          .created_at = time_at(in.getCreatedAt()),
          .expires_at = time_at(in.getExpiresAt()),
          .revoked_at = if_set(time_at(in.getRevokedAt()))};
}

static void put(schema::Member::Builder out, const Member& member) {
  out.setName(view(member.name.value));
  out.setKey(view(member.key.value));
  out.setLoginOnly(member.login_only);
  out.setJoinedAt(micros(member.joined_at));
  out.setRemovedAt(micros(member.removed_at));
  out.setRejoined(member.rejoined);
  out.setDeparted(member.departed);
}

static Member get(schema::Member::Reader in) {
  return {.name = {get(in.getName())},
          .key = {get(in.getKey())},
          .login_only = in.getLoginOnly(),
          .joined_at = time_at(in.getJoinedAt()),
          .removed_at = if_set(time_at(in.getRemovedAt())),
          .rejoined = in.getRejoined(),
          .departed = in.getDeparted()};
}

void put(schema::Refusal::Builder out, const Error& error) {
  out.setFault(static_cast<schema::Fault>(error.fault));
  out.setMessage(view(error.message));
}

Error get(schema::Refusal::Reader in) {
  // A fault that only a later version knows still has its message.
  return {.fault = static_cast<Fault>(std::min(in.getFault(), schema::Fault::INTERNAL)),
          .message = get(in.getMessage())};
}

void put(schema::Question::Builder out, const Question& question) {
  out.setKind(static_cast<schema::Question::Kind>(question.kind));
  out.setActor(view(question.actor));
  out.setAfter(question.after);
}

Question get(schema::Question::Reader in) {
  return {
      .kind = from_wire<Question::Kind>(in.getKind()), .actor = get(in.getActor()), .after = in.getAfter()};
}

void put(schema::Findings::Builder out, const Findings& findings) {
  using Wire = schema::Findings;
  put_each(out.initActors(count(findings.actors)), findings.actors,
           [](Wire::Actor::Builder each, const ActorSummary& actor) {
             each.setName(view(actor.name));
             each.setNode(view(actor.node));
             each.setMailbox(actor.mailbox);
             each.setHandled(actor.handled);
             each.setRestarts(actor.restarts);
           });
  put_each(out.initState(count(findings.state)), findings.state,
           [](Wire::Fact::Builder each, const auto& fact) {
             each.setName(view(fact.first));
             each.setValue(view(fact.second));
           });
  put_each(out.initLines(count(findings.lines)), findings.lines,
           [](Wire::Line::Builder each, const TraceLine& line) {
             each.setTime(micros(line.time));
             each.setMessage(view(line.message));
             each.setDetail(view(line.detail));
           });
  out.setMissed(findings.missed);
  out.setNext(findings.next);
}

Findings get(schema::Findings::Reader in) {
  using Wire = schema::Findings;
  const auto actor = [](Wire::Actor::Reader each) {
    return ActorSummary{.name = get(each.getName()),
                        .node = get(each.getNode()),
                        .mailbox = each.getMailbox(),
                        .handled = each.getHandled(),
                        .restarts = each.getRestarts()};
  };
  const auto fact = [](Wire::Fact::Reader each) {
    return std::pair(get(each.getName()), get(each.getValue()));
  };
  const auto line = [](Wire::Line::Reader each) {
    return TraceLine{
        .time = time_at(each.getTime()), .message = get(each.getMessage()), .detail = get(each.getDetail())};
  };
  return {.actors = get_each(in.getActors(), actor),
          .state = get_each(in.getState(), fact),
          .lines = get_each(in.getLines(), line),
          .missed = in.getMissed(),
          .next = in.getNext()};
}

}  // namespace mapping

TROUPE_CODEC(Token, Token)
TROUPE_CODEC(Member, Member)

}  // namespace troupe
