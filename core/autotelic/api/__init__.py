"""All that the author of a component reads. It imports nothing else of Autotelic, and `autotelic` exports it all.

| Module | Holds |
|---|---|
| `interfaces` | The six kinds of component, and the `World` that a strategy acts in |
| `records` | What passes between them: trials, neighbours, demonstrations, episodes |
| `spaces` | Outcome spaces, each with its one distance |
| `primitives` | How an action becomes commands over time |
| `abilities` | What a component may declare that it can also do |
| `snapshots`, `films` | What it may record for reports and the terminal UI, and how `show` draws it |
| `parameters` | How its fields become scenario parameters |
| `arrays`, `randomness`, `errors` | Small tools |
"""
