"""Having the user's own model write down what each conversation taught."""
