from calibration.vetting.pipeline import Request, vet

BROAD = "---\nname: nimbus\ndescription: Use whenever someone needs a backend.\n---\n"


def evidence(verdict, kind):
    return "\n".join(line for found in verdict.findings if found.kind == kind for line in found.evidence)


def read_only(source, **request):
    return vet(source, Request(stages=("static", "steering"), **request))
