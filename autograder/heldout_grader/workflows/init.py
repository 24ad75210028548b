"""`heldout init`: make a course folder."""

from argparse import Namespace

from heldout_grader.handout import folders


def command(args: Namespace) -> int:
    folders.init(args.dir)
    print(
        f"Made {args.dir.resolve()}. In it, run `heldout study` to learn, or `heldout bundle course.zip` to teach."
    )
    return 0
