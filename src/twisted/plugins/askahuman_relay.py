from twisted.application.service import ServiceMaker

relay = ServiceMaker(
    "askahuman relay",
    "askahuman.relay.standing.service",
    "The blind relay between AI agents and phones.",
    "askahuman-relay",
)
